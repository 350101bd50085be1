package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/words"
)

// tokenFlags adds the flags that describe a token, and returns what applies those that were given.
func tokenFlags(cmd *cobra.Command) func(*api.ACLToken) {
	flags := cmd.Flags()
	name := flags.String("name", "", "`TEXT` that says what the token is for")
	kind := flags.String("type", "", "`TYPE` of token: client, which is the default, or management")
	policies := flags.StringArray("policy", nil, "`NAME` of a policy; may be repeated")
	roleNames := flags.StringArray("role-name", nil, "`NAME` of a role; may be repeated")
	roleIDs := flags.StringArray("role-id", nil, "`ID` of a role; may be repeated")
	acceptFlag(cmd, "global") // a cluster is one region
	return func(token *api.ACLToken) {
		token.Name, token.Type = cmp.Or(*name, token.Name), cmp.Or(*kind, token.Type, "client")
		manages := token.Type == "management"
		if manages || len(*policies) > 0 {
			token.Policies = *policies
		}
		if manages || len(*roleNames)+len(*roleIDs) > 0 {
			token.Roles = nil
		}
		for _, name := range *roleNames {
			token.Roles = append(token.Roles, &api.ACLTokenRoleLink{Name: name})
		}
		for _, id := range *roleIDs {
			token.Roles = append(token.Roles, &api.ACLTokenRoleLink{ID: id})
		}
	}
}

// tokenCommand makes a command that ends by showing a token.
func (a *app) tokenCommand(cmd *cobra.Command, run func(*session, []string) (*api.ACLToken, error)) *cobra.Command {
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		token, err := run(s, args)
		if err != nil {
			return err
		}
		return printToken(s, format, token)
	})
}

func (a *app) tokenCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create [flags]", Short: "Create a token",
		Long:    "Create a token. Its secret is shown only now.",
		Example: "  drover acl token create -name ci -policy deploy -ttl 8h",
		Args:    takes(0, 0),
	}
	describe, ttl := tokenFlags(cmd), cmd.Flags().Duration("ttl", 0, "have it expire after this `DURATION`")
	return a.tokenCommand(cmd, func(s *session, _ []string) (*api.ACLToken, error) {
		token := &api.ACLToken{ExpirationTTL: *ttl}
		describe(token)
		token, _, err := s.client.ACLTokens().Create(token, s.write())
		return token, err
	})
}

func (a *app) tokenUpdate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "update [flags] ACCESSOR", Short: "Change a token's name or rights",
		Long:    "Change a token. It keeps whatever the flags leave out.",
		Example: "  drover acl token update -policy deploy -policy logs 5b7fd453",
		Args:    takes(1, 1),
	}
	describe := tokenFlags(cmd)
	return a.tokenCommand(cmd, func(s *session, args []string) (*api.ACLToken, error) {
		token, err := s.findToken(args[0])
		if err == nil {
			describe(token)
			token, _, err = s.client.ACLTokens().Update(token, s.write())
		}
		return token, err
	})
}

func (a *app) tokenSelf() *cobra.Command {
	cmd := &cobra.Command{Use: "self [flags]", Short: "Show the token in use", Example: "  drover acl token self", Args: takes(0, 0)}
	return a.tokenCommand(cmd, func(s *session, _ []string) (*api.ACLToken, error) {
		token, _, err := s.client.ACLTokens().Self(s.query())
		return token, err
	})
}

func (a *app) tokenInfo() *cobra.Command {
	cmd := &cobra.Command{
		Use: "info [flags] ACCESSOR", Short: "Show a token, without its secret",
		Example: "  drover acl token info 5b7fd453", Args: takes(1, 1),
	}
	return a.tokenCommand(cmd, func(s *session, args []string) (*api.ACLToken, error) {
		return s.findToken(args[0])
	})
}

func (a *app) tokenList() *cobra.Command {
	cmd := &cobra.Command{Use: "list [flags]", Short: "List tokens", Example: "  drover acl token list", Args: takes(0, 0)}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		tokens, _, err := s.client.ACLTokens().List(s.query())
		if err != nil {
			return err
		}
		return format.print(s.out, tokens, func() {
			rows := output.NewTable("Accessor ID", "Name", "Type", "Policies", "Roles", "Expires")
			for _, t := range tokens {
				rows.Add(t.AccessorID, t.Name, t.Type, strings.Join(t.Policies, ", "), rolesText(t.Roles), expiryText(t.ExpirationTime))
			}
			s.out.List(rows, "No tokens")
		})
	})
}

func (a *app) tokenDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete [flags] ACCESSOR", Short: "Revoke a token",
		Example: "  drover acl token delete 5b7fd453", Args: takes(1, 1),
	}
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		accessor, err := s.fullAccessor(args[0])
		if err != nil {
			return err
		}
		s.receipt.ID = accessor
		if _, err := s.client.ACLTokens().Delete(inPath(accessor), s.write()); err != nil {
			return err
		}
		s.out.Linef("Deleted token %s", accessor)
		return nil
	})
}

// fullAccessor takes a whole accessor as it is, since only a management token may list them.
func (s *session) fullAccessor(prefix string) (string, error) {
	if isFullID(prefix) {
		return prefix, nil
	}
	token, err := lookup[*api.ACLTokenListStub]{
		kind: "token", list: s.client.ACLTokens().List,
		id:       func(token *api.ACLTokenListStub) string { return token.AccessorID },
		describe: func(token *api.ACLTokenListStub) string { return words.Aside(token.Name, token.Type) },
		advice:   "`drover acl token list` lists them",
	}.find(s, prefix)
	return valueOf(token).AccessorID, err
}

func (s *session) findToken(prefix string) (*api.ACLToken, error) {
	accessor, err := s.fullAccessor(prefix)
	if err != nil {
		return nil, err
	}
	token, _, err := s.client.ACLTokens().Info(inPath(accessor), s.query())
	return token, err
}

func printToken(s *session, format recordFormat, token *api.ACLToken) error {
	return format.print(s.out, token, func() {
		fields := &output.Table{}
		fields.Field("Accessor ID", token.AccessorID)
		fields.Field("Secret ID", token.SecretID)
		fields.Field("Name", token.Name)
		fields.Field("Type", token.Type)
		fields.Field("Policies", strings.Join(token.Policies, ", "))
		fields.Field("Roles", rolesText(token.Roles))
		fields.Field("Created", timeText(token.CreateTime))
		fields.Field("Expires", expiryText(token.ExpirationTime))
		s.out.Table(fields)
	})
}

func rolesText(links []*api.ACLTokenRoleLink) string {
	var names []string
	for _, link := range links {
		names = append(names, link.Name)
	}
	return strings.Join(names, ", ")
}

func expiryText(at *time.Time) string {
	switch {
	case at == nil:
		return "never"
	case at.Before(time.Now()):
		return timeText(*at) + " (expired)"
	}
	return timeText(*at)
}
