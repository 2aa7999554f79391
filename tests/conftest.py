from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    phases=[Phase.explicit, Phase.generate],  # the inputs are seeds, which do not shrink
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
