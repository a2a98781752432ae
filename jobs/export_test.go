package jobs

// Hurry makes a client that has not started wait a hundredth as long for a stuck handler or database.
func (c *Client) Hurry() { c.speedUp = 100 }
