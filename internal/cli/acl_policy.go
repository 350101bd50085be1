package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
)

func (a *app) policyApply() *cobra.Command {
	cmd := &cobra.Command{
		Use: "apply [flags] POLICY FILE", Short: "Create or replace a policy",
		Long:    "Create or replace a policy, from its rules in HCL or JSON. The file may be - for standard input.",
		Example: "  drover acl policy apply readers readers.hcl\n  drover acl policy apply -job web web-secrets secrets.hcl",
		Args:    takes(2, 2),
	}
	var tasks api.JobACL
	description := cmd.Flags().String("description", "", "`TEXT` that says what the policy is for")
	cmd.Flags().StringVar(&tasks.JobID, "job", "", "also give it to the tasks of the job with this `ID`")
	cmd.Flags().StringVar(&tasks.Group, "group", "", "with -job, only to the group of this `NAME`")
	cmd.Flags().StringVar(&tasks.Task, "task", "", "with -group, only to the task of this `NAME`")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		s.receipt.Name = args[0]
		_, rules, err := s.readInput(args[1])
		if err != nil {
			return fmt.Errorf("cannot read the policy's file: %w", err)
		}
		policy := api.ACLPolicy{Name: args[0], Description: *description, Rules: string(rules)}
		if tasks != (api.JobACL{}) {
			tasks.Namespace, policy.JobACL = cmp.Or(s.namespace, api.DefaultNamespace), &tasks
		}
		var reply struct{ Warnings []string }
		if _, err := s.client.Raw().Write("/v1/acl/policy/"+inPath(policy.Name), &policy, &reply, s.write()); err != nil {
			return err
		}
		s.warn(reply.Warnings...)
		s.out.Linef("Applied policy %q", policy.Name)
		return nil
	})
}

func (a *app) policyList() *cobra.Command {
	return a.policyLister((*api.ACLPolicies).List, &cobra.Command{
		Use: "list [flags]", Short: "List policies", Example: "  drover acl policy list", Args: takes(0, 0),
	})
}

func (a *app) policySelf() *cobra.Command {
	return a.policyLister((*api.ACLPolicies).Self, &cobra.Command{
		Use: "self [flags]", Short: "List the policies of the token in use", Example: "  drover acl policy self", Args: takes(0, 0),
	})
}

func (a *app) policyLister(
	list func(*api.ACLPolicies, *api.QueryOptions) ([]*api.ACLPolicyListStub, *api.QueryMeta, error), cmd *cobra.Command,
) *cobra.Command {
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		policies, _, err := list(s.client.ACLPolicies(), s.query())
		if err != nil {
			return err
		}
		return format.print(s.out, policies, func() {
			rows := output.NewTable("Name", "Workloads", "Description")
			for _, policy := range policies {
				rows.Add(policy.Name, workloadsText(policy.JobACL), policy.Description)
			}
			s.out.List(rows, "No policies")
		})
	})
}

func workloadsText(tasks *api.JobACL) string {
	w := valueOf(tasks)
	return strings.TrimRight(strings.Join([]string{w.Namespace, w.JobID, w.Group, w.Task}, "/"), "/")
}

func (a *app) policyInfo() *cobra.Command {
	cmd := &cobra.Command{Use: "info [flags] POLICY", Short: "Show a policy", Example: "  drover acl policy info readers", Args: takes(1, 1)}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		policy, _, err := s.client.ACLPolicies().Info(inPath(args[0]), s.query())
		if err != nil {
			return err
		}
		return format.print(s.out, policy, func() {
			fields := &output.Table{}
			fields.Field("Name", policy.Name)
			fields.Field("Description", policy.Description)
			fields.Field("Workloads", workloadsText(policy.JobACL))
			s.out.Table(fields)
			s.out.Heading("Rules")
			for line := range strings.Lines(policy.Rules) {
				s.out.Linef("%s", strings.TrimRight(line, "\r\n"))
			}
		})
	})
}

func (a *app) policyDelete() *cobra.Command {
	cmd := &cobra.Command{Use: "delete [flags] POLICY", Short: "Delete a policy", Example: "  drover acl policy delete readers", Args: takes(1, 1)}
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		s.receipt.Name = args[0]
		if _, err := s.client.ACLPolicies().Delete(inPath(args[0]), s.write()); err != nil {
			return err
		}
		s.out.Linef("Deleted policy %q", args[0])
		return nil
	})
}
