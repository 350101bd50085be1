package cli

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) variable() *cobra.Command {
	return group("var", "Keep secrets and settings for templates", "  drover var put nomad/jobs/web colour=blue",
		a.varPut(), a.varGet(), a.varList(), a.varPurge())
}

func (a *app) varGet() *cobra.Command {
	cmd := &cobra.Command{
		Use: "get [flags] PATH", Short: "Print a variable",
		Long:    "Print a variable: as a table on a terminal, and otherwise as JSON.",
		Example: "  drover var get nomad/jobs/web\n  drover var get -item password db/main",
		Args:    takes(1, 1),
	}
	format := addVarFormat(cmd, "table", "json", "hcl", "go-template", "none")
	item := cmd.Flags().String("item", "", "print only the value of the item with this `KEY`, exactly")
	return a.remote(cmd, func(s *session, args []string) error {
		if err := format.settle(s.defaultVarFormat()); err != nil {
			return err
		}
		byItem := cmd.Flags().Changed("item")
		if byItem && (*format.asJSON || cmd.Flags().Changed("out") || cmd.Flags().Changed("template")) {
			return usagef("-item prints the bare value, so it goes with none of -json, -out and -template")
		}
		variable, _, err := s.client.Variables().Read(escapeVarPath(args[0]), s.query())
		switch {
		case errors.Is(err, api.ErrVariablePathNotFound):
			return fmt.Errorf("variable %q not found; `%s` lists them", args[0], s.command("var list"))
		case err != nil:
			return err
		case byItem:
			return s.printItem(variable, *item)
		}
		return s.printVariable(variable, format)
	})
}

// escapeVarPath keeps a ? or # in a mistyped path from naming another variable.
func escapeVarPath(path string) string {
	return (&url.URL{Path: strings.Trim(path, " /")}).EscapedPath()
}

func (a *app) varList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags] [PREFIX]", Short: "List variables, without their items",
		Long:    "List variables, without their items: as a table on a terminal, and otherwise as JSON.",
		Example: "  drover var list\n  drover var list -out terse nomad/jobs/",
		Args:    takes(0, 1),
	}
	format := addVarFormat(cmd, "table", "json", "terse", "go-template")
	page := addPaging(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		if err := format.settle(s.defaultVarFormat()); err != nil {
			return err
		}
		query := page.query(s)
		query.Prefix = strings.Join(args, "")
		variables, meta, err := s.client.Variables().List(query)
		if err != nil {
			return err
		}
		defer s.offerNextPage(meta)
		return s.printVariables(variables, format)
	})
}

func (a *app) varPurge() *cobra.Command {
	cmd := &cobra.Command{
		Use: "purge [flags] PATH", Short: "Delete a variable for good",
		Example: "  drover var purge nomad/jobs/web",
		Args:    takes(1, 1),
	}
	checkIndex := cmd.Flags().Uint64("check-index", 0, "only if its modify `INDEX` is this")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) (err error) {
		s.receipt.Name = args[0]
		if path := escapeVarPath(args[0]); cmd.Flags().Changed("check-index") {
			_, err = s.client.Variables().CheckedDelete(path, *checkIndex, s.write())
		} else {
			_, err = s.client.Variables().Delete(path, s.write())
		}
		if err == nil {
			s.out.Linef("Purged variable %q", args[0])
		}
		return explainConflict(err)
	})
}

func explainConflict(err error) error {
	conflict, ok := errors.AsType[api.ErrCASConflict](err)
	if !ok {
		return err
	}
	const lead = "check-and-set conflict: variable"
	switch current := conflict.Conflict; {
	case current.ModifyIndex == 0:
		return fmt.Errorf("%s %q does not exist, so it has no modify index %d", lead, current.Path, conflict.CheckIndex)
	case conflict.CheckIndex == 0:
		return fmt.Errorf("%s %q already exists\nTo go ahead, give -check-index %d", lead, current.Path, current.ModifyIndex)
	default:
		return fmt.Errorf("%s %q has modify index %d, not %d; it was changed at %s",
			lead, current.Path, current.ModifyIndex, conflict.CheckIndex, nanosText(current.ModifyTime))
	}
}
