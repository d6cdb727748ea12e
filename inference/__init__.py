"""The models and the service that runs them."""
