"""The tasks that read and prepare the inputs."""
