"""Tells people of alerts, emergencies and outages, by any service that Apprise reaches."""
