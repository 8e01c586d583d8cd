"""HTTP: the dashboard, the prediction API, and the metrics and health of models and workers."""
