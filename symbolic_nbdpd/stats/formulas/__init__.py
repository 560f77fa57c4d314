"""An estimator for a model as formulas, which `derive --model` and `efficiency` print."""
