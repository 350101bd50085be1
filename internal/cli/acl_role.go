package cli

import (
	"cmp"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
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
	return a.remote(cmd, func(s *session, _ []string) error {
		role, _, err := s.client.ACLRoles().Create(describe(&api.ACLRole{}), s.write())
		if err == nil {
			s.out.linef("Created role %q, with ID %s", role.Name, role.ID)
		}
		return err
	})
}

// roleCommand makes a command that changes the role of a name or an ID.
func (a *app) roleCommand(cmd *cobra.Command, done string, change func(*session, *api.ACLRole) error) *cobra.Command {
	return a.remote(cmd, func(s *session, args []string) error {
		role, _, err := s.client.ACLRoles().Get(inPath(args[0]), s.query())
		if err == nil {
			err = change(s, role)
		}
		if err == nil {
			s.out.linef("%s role %q", done, role.Name)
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
			rows := newTable("ID", "Name", "Policies", "Description")
			for _, role := range roles {
				var policies []string
				for _, link := range role.Policies {
					policies = append(policies, link.Name)
				}
				rows.add(role.ID, role.Name, strings.Join(policies, ", "), role.Description)
			}
			s.out.list(rows, "No roles")
		})
	})
}
