"""The interactive page. The browser holds the state and draws; every number comes from here."""
