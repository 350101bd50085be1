package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/connection"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
)

const maxWindowArguments = 1 << 20 // The server has the real limit.

type windowCommand struct {
	request     wire.WindowRequest
	start       string
	detach, yes bool
	asJSON      *bool
}

func (a *app) maintenanceCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create [flags] WINDOW NODE...", Short: "Schedule a window on some nodes, and follow it until they are empty",
		Long: `Schedule a maintenance window, or replace the one of that name, and follow it until every node is down.

A node is given by its name or the start of its ID. Each job with work on the nodes gets an offer. From the
start, the jobs that accept move within their budgets, and the others hold their nodes until -force-after.

With -dry-run nothing changes, and the exit code is 2 if a job would hold the window up.`,
		Example: "  drover maintenance create -dry-run kernel n1 n2\n" +
			"  drover maintenance create -start 2030-01-02T03:00:00Z -duration 4h -force-after 1h -detach kernel n1 n2",
		Args: takes(2, maxWindowArguments),
	}
	c, flags := &windowCommand{asJSON: a.receiptFlag(cmd, "dry-run")}, cmd.Flags()
	flags.StringVar(&c.start, "start", "", "`WHEN` to start: a time such as 2030-01-02T03:00:00Z, or a delay such as 8h (default now)")
	flags.DurationVar(&c.request.Duration, "duration", 0, "end by itself after this `DURATION`, and not only when told to")
	flags.DurationVar(&c.request.ForceAfter, "force-after", 0, "stop whatever is left this `DURATION` after the start (default never)")
	flags.BoolVar(&c.request.DryRun, "dry-run", false, "only say what would hold the window up")
	flags.BoolVar(&c.detach, "detach", false, "return without following the window")
	flags.BoolVar(&c.yes, "yes", false, "accept fewer than eight characters of a node's ID, and let nodes leave a window that exists")
	return a.remote(cmd, func(s *session, args []string) (err error) {
		s.receipt.Name = args[0]
		if c.request.Start, err = parseStart(c.start); err != nil {
			return err
		}
		if c.request.Nodes, err = c.nodeIDs(s, args[1:]); err != nil {
			return err
		}
		if c.request.DryRun {
			return c.try(s, args[0])
		}
		return c.create(s, args[0])
	})
}

// parseStart leaves it to the server to say what time it is now.
func parseStart(text string) (time.Time, error) {
	if text == "" || text == "now" {
		return time.Time{}, nil
	}
	if delay, err := time.ParseDuration(text); err == nil && delay >= 0 {
		return time.Now().Add(delay), nil
	}
	start, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return start, usagef("-start: %q is neither a time such as 2030-01-02T03:00:00Z nor a delay such as 8h", text)
	}
	return start, nil
}

// nodeIDs returns them in order. As a window may have thousands, it asks about a text only if that is no node's name or ID.
func (c *windowCommand) nodeIDs(s *session, given []string) (ids []string, _ error) {
	nodes, _, err := s.client.Nodes().List(s.query())
	if err != nil {
		return nil, err
	}
	exact := map[string][]*api.NodeListStub{}
	for _, node := range nodes {
		for _, text := range slices.Compact([]string{node.Name, node.ID}) {
			exact[text] = append(exact[text], node)
		}
	}
	for _, text := range given {
		if matches := exact[text]; len(matches) == 1 {
			ids = append(ids, matches[0].ID)
			continue
		}
		node, err := s.findNode(text)
		if err == nil && !c.yes && !c.request.DryRun {
			err = s.refuseShortID(text, node)
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, node.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func (c *windowCommand) try(s *session, name string) error {
	var plan wire.WindowPlan
	_, err := s.client.Raw().Write(windowPath(name)+"/plan", c.request, &plan, s.write())
	switch {
	case err != nil:
	case *c.asJSON:
		err = s.out.JSON(plan)
	default:
		s.printWindow(&plan.Window)
		s.out.Heading("Nothing was changed. %s", s.verdictOn(plan.Blocking))
	}
	if err == nil && len(plan.Blocking) > 0 {
		return exitUnplaced
	}
	return err
}

func (s *session) verdictOn(blocking []wire.Offer) string {
	var jobs []string
	for _, offer := range blocking {
		jobs = append(jobs, offerLabel(offer))
	}
	switch {
	case jobs != nil:
		return fmt.Sprintf("It would wait for %s.", strings.Join(jobs, ", "))
	case s.target.Token != "":
		return "No job that this token may read would hold it up."
	}
	return "No job would hold it up."
}

func (c *windowCommand) create(s *session, name string) error {
	if err := c.refuseRelease(s, name); err != nil {
		return err
	}
	if _, err := s.client.Raw().Write(windowPath(name), c.request, nil, s.write()); err != nil {
		return err
	}
	s.out.Linef("Window %q is set, on %s", name, words.Count(len(c.request.Nodes), "node"))
	if c.detach {
		return nil
	}
	return s.followWindow(name)
}

// refuseRelease keeps a name that is used twice from putting work on a node that is being worked on.
func (c *windowCommand) refuseRelease(s *session, name string) error {
	old, err := s.watchWindow(name).next(0)
	if c.yes || connection.IsNotFound(err) {
		return nil
	}
	for _, machine := range old.Machines {
		if _, kept := slices.BinarySearch(c.request.Nodes, machine.NodeID); !kept {
			return fmt.Errorf("window %q exists, and node %s would leave it; name that node too, choose another name, or add -yes",
				name, words.Aside(s.id(machine.NodeID), machine.NodeName))
		}
	}
	return err
}
