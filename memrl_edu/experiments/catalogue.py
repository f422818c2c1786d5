from importlib import import_module


def prepare(task, **options):
    return import_module("memrl_edu.experiments." + task.replace("-", "_")).prepare(**options)
