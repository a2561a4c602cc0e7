"""The parts of the report page: its contents, exports, template, style and script."""
