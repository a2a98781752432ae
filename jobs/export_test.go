package jobs

// ScaleWaits multiplies how long a client that has not started waits for a stuck handler or database, or for its own stop.
func (c *Client) ScaleWaits(factor float64) { c.waitScale = factor }
