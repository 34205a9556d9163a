"""What every layer may use: errors, events, limits, text, dates, child processes and stopping."""
