"""The look that the report and the dashboard share: templates, styles and plots."""
