package agentconfig

const noACL = "drover has no access control yet, and will not run without it where it was asked for; remove this to run unprotected"

// ACLConfig is the acl block.
type ACLConfig struct {
	Enabled bool
	// NodeToken is what a node without a server of its own shows its servers.
	NodeToken string
}

func (l *loader) aclBlock() rule {
	return l.block(keys{"enabled": refuseTrue(noACL)},
		"token_ttl policy_ttl role_ttl replication_token token_min_expiration_ttl token_max_expiration_ttl")
}

func (l *loader) checkACL() {}
