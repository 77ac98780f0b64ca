package kubeconfigexport

// SetupWithClock is Setup for tests that move time.
var SetupWithClock = setup
