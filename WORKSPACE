workspace(name = "doorbell")

load("//rules:repositories.bzl", "doorbell_repositories")

doorbell_repositories()
