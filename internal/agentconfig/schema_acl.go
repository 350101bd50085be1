package agentconfig

// ACLConfig is the acl block.
type ACLConfig struct {
	Enabled bool
	// NodeToken is what a node without a server of its own shows its servers.
	NodeToken string
}

func (l *loader) aclBlock() rule {
	c := l.config
	return l.block(keys{
		"enabled":                  boolean(&c.ACL.Enabled),
		"node_token":               text(&c.ACL.NodeToken),
		"token_min_expiration_ttl": set(&c.Server.ACL.MinTokenTTL, parsePeriod),
		"token_max_expiration_ttl": set(&c.Server.ACL.MaxTokenTTL, parsePeriod),
	}, "token_ttl policy_ttl role_ttl replication_token")
}

// checkACL passes the switch on to all that heeds it.
func (l *loader) checkACL() {
	c := l.config
	c.Server.ACL.Enabled, c.Node.RequireACL = c.ACL.Enabled, c.ACL.Enabled
	c.API.Profiles = c.API.Profiles || c.ACL.Enabled
}
