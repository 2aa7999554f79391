"""A retention campaign: its prices, the call list, its profit, and measuring it afterwards."""
