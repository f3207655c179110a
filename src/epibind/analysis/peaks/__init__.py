"""Binding events from aligned reads, called jointly across conditions."""
