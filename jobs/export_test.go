package jobs

// Hurried returns a configuration that waits a hundredth as long for a stuck handler or database.
func Hurried(config Config) Config {
	config.speedUp = 100
	return config
}
