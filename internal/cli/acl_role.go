package cli

import (
	"cmp"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/connection"
	"github.com/drover-sched/drover/internal/cli/output"
)

// roleFlags is [tokenFlags] for a role.
func roleFlags(cmd *cobra.Command) func(*api.ACLRole) *api.ACLRole {
	name := cmd.Flags().String("name", "", "`NAME` of the role")
	description := cmd.Flags().String("description", "", "`TEXT` that says what the role is for")
	policies := cmd.Flags().StringArray("policy", nil, "`NAME` of a policy; may be repeated")
	return func(role *api.ACLRole) *api.ACLRole {
		role.Name, role.Description = cmp.Or(*name, role.Name), cmp.Or(*description, role.Description)
		if len(*policies) > 0 {
			role.Policies = nil
		}
		for _, policy := range *policies {
			role.Policies = append(role.Policies, &api.ACLRolePolicyLink{Name: policy})
		}
		return role
	}
}

func (a *app) roleCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create [flags]", Short: "Create a role",
		Example: "  drover acl role create -name developers -policy deploy -policy logs", Args: takes(0, 0),
	}
	describe := roleFlags(cmd)
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		role, _, err := s.client.ACLRoles().Create(describe(&api.ACLRole{}), s.write())
		if err == nil {
			s.receipt.ID, s.receipt.Name = role.ID, role.Name
			s.out.Linef("Created role %q, with ID %s", role.Name, role.ID)
		}
		return err
	})
}

// roleCommand makes a command that changes the role of a name or an ID.
func (a *app) roleCommand(cmd *cobra.Command, done string, change func(*session, *api.ACLRole) error) *cobra.Command {
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		role, err := s.findRole(args[0])
		if err == nil {
			s.receipt.ID, s.receipt.Name = role.ID, role.Name
			err = change(s, role)
		}
		if err == nil {
			s.out.Linef("%s role %q", done, role.Name)
		}
		return err
	})
}

func (a *app) roleUpdate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "update [flags] ROLE", Short: "Change a role",
		Long:    "Change a role. It keeps whatever the flags leave out, and -policy replaces all its policies.",
		Example: "  drover acl role update -policy deploy developers", Args: takes(1, 1),
	}
	describe := roleFlags(cmd)
	return a.roleCommand(cmd, "Updated", func(s *session, role *api.ACLRole) error {
		_, _, err := s.client.ACLRoles().Update(describe(role), s.write())
		return err
	})
}

func (a *app) roleDelete() *cobra.Command {
	cmd := &cobra.Command{Use: "delete [flags] ROLE", Short: "Delete a role", Example: "  drover acl role delete developers", Args: takes(1, 1)}
	return a.roleCommand(cmd, "Deleted", func(s *session, role *api.ACLRole) error {
		_, err := s.client.ACLRoles().Delete(role.ID, s.write())
		return err
	})
}

func (a *app) roleList() *cobra.Command {
	cmd := &cobra.Command{Use: "list [flags]", Short: "List roles", Example: "  drover acl role list", Args: takes(0, 0)}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		roles, _, err := s.client.ACLRoles().List(s.query())
		if err != nil {
			return err
		}
		return format.print(s.out, roles, func() {
			rows := output.NewTable("ID", "Name", "Policies", "Description")
			for _, role := range roles {
				rows.Add(role.ID, role.Name, policiesText(role.Policies), role.Description)
			}
			s.out.List(rows, "No roles")
		})
	})
}

func (a *app) roleInfo() *cobra.Command {
	cmd := &cobra.Command{Use: "info [flags] ROLE", Short: "Show a role", Example: "  drover acl role info developers", Args: takes(1, 1)}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		role, err := s.findRole(args[0])
		if err != nil {
			return err
		}
		return format.print(s.out, role, func() {
			fields := &output.Table{}
			fields.Field("ID", role.ID)
			fields.Field("Name", role.Name)
			fields.Field("Description", role.Description)
			fields.Field("Policies", policiesText(role.Policies))
			s.out.Table(fields)
		})
	})
}

// findRole takes a role's name, or else the start of its ID.
func (s *session) findRole(text string) (*api.ACLRole, error) {
	role, _, err := s.client.ACLRoles().Get(inPath(text), s.query())
	if !connection.IsNotFound(err) {
		return role, err
	}
	stub, err := lookup[*api.ACLRoleListStub]{
		kind: "role", list: s.client.ACLRoles().List,
		id:       func(role *api.ACLRoleListStub) string { return role.ID },
		describe: func(role *api.ACLRoleListStub) string { return role.Name },
		advice:   "`drover acl role list` lists them",
	}.find(s, text)
	if err != nil {
		return nil, err
	}
	role, _, err = s.client.ACLRoles().Get(stub.ID, s.query())
	return role, err
}

func policiesText(links []*api.ACLRolePolicyLink) string {
	var names []string
	for _, link := range links {
		names = append(names, link.Name)
	}
	return strings.Join(names, ", ")
}
