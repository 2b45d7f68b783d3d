"""The types of all that crosses a layer or goes to disk: config, model, results and errors."""
