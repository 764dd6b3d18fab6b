"""The printed summaries of results. `repr` imports these modules, so none loads matplotlib or Jinja."""
