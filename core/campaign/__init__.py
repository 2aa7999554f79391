"""A retention campaign: its prices, the call list, the control group and the profit."""
