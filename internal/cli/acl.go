package cli

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) acl() *cobra.Command {
	return group("acl", "Manage access control", "  drover acl bootstrap",
		a.aclBootstrap(),
		group("policy", "Manage ACL policies", "  drover acl policy apply readers readers.hcl",
			a.policyApply(), a.policyList(), a.policySelf(), a.policyInfo(), a.policyDelete()),
		group("token", "Manage ACL tokens", "  drover acl token create -name ci -policy deploy -ttl 8h",
			a.tokenCreate(), a.tokenUpdate(), a.tokenList(), a.tokenSelf(), a.tokenInfo(), a.tokenDelete()),
		group("role", "Manage ACL roles", "  drover acl role create -name developers -policy deploy",
			a.roleCreate(), a.roleUpdate(), a.roleList(), a.roleInfo(), a.roleDelete()))
}

const bootstrapAdvice = `Use the token that it made, with -token or DROVER_TOKEN. If every management token is lost, write the reset index
to server/acl-bootstrap-reset in the leader's data directory, and run this again`

func (a *app) aclBootstrap() *cobra.Command {
	cmd := &cobra.Command{
		Use: "bootstrap [flags] [FILE]", Short: "Make the first management token",
		Long: "Make a cluster's first management token, whose secret is shown only now. A file, or - for\n" +
			"standard input, gives a UUID to use as the secret.",
		Example: "  drover acl bootstrap\n  drover acl bootstrap root.token",
		Args:    takes(0, 1),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		var secret string
		if len(args) == 1 {
			name, text, err := s.readText(args[0])
			if err != nil {
				return fmt.Errorf("cannot read the secret: %w", err)
			}
			if secret = strings.TrimSpace(string(text)); secret == "" {
				return fmt.Errorf("%s holds no secret", name)
			}
		}
		token, _, err := s.client.ACLTokens().BootstrapOpts(secret, s.write())
		if err != nil && strings.Contains(err.Error(), "(reset index: ") {
			return fmt.Errorf("%w\n%s", s.explain(err), bootstrapAdvice)
		} else if err != nil {
			return err
		}
		return printToken(s, format, token)
	})
}

// inPath makes a name safe for the API's client, which puts names in URLs as they are.
func inPath(name string) string { return url.PathEscape(name) }
