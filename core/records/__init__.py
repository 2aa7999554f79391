"""Building a churn table from dated records, such as subscriptions, snapshots and events."""
