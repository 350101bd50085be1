package server

// ACLConfig describes access control.
type ACLConfig struct {
	Enabled bool
}

func (ACLConfig) validate() error { return nil }
