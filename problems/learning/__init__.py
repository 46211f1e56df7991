"""From data: fitted classifiers, clustering, simulation and the study of sample size."""
