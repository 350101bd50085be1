package cli

import (
	"fmt"
	"net/url"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drover-sched/drover/internal/words"
)

const defaultDrainDeadline = time.Hour

type drainCommand struct {
	flags                           *pflag.FlagSet
	enable, disable, monitor        bool
	force, noDeadline, ignoreSystem bool
	keepIneligible, detach, yes     bool
	deadline                        time.Duration
	message                         string
	meta                            map[string]string
}

func (a *app) nodeDrain() *cobra.Command {
	cmd := &cobra.Command{
		Use: "drain -enable|-disable|-monitor [flags] NODE", Short: "Move all work off a node",
		Long: `Make a node ineligible, move its work off, and follow that until it is done.

Services move as their migrate blocks allow, batch work is left to finish, and system jobs stop last.
Whatever is left at the deadline is stopped.`,
		Example: "  drover node drain -enable -deadline 10m -m upgrade n1\n  drover node drain -disable -self",
		Args:    takes(0, 1),
	}
	self, flags := selfFlag(cmd), cmd.Flags()
	c := &drainCommand{flags: flags, meta: metaFlag(cmd, "to keep with the drain")}
	flags.BoolVar(&c.enable, "enable", false, "start a drain, or change the one under way")
	flags.BoolVar(&c.disable, "disable", false, "cancel the drain, and make the node eligible")
	flags.BoolVar(&c.monitor, "monitor", false, "only follow the drain under way")
	flags.DurationVar(&c.deadline, "deadline", defaultDrainDeadline, "stop whatever is left after this `DURATION` (default 1h)")
	flags.BoolVar(&c.noDeadline, "no-deadline", false, "wait as long as it takes")
	flags.BoolVar(&c.force, "force", false, "stop everything at once")
	flags.BoolVar(&c.ignoreSystem, "ignore-system", false, "leave system jobs running")
	flags.BoolVar(&c.keepIneligible, "keep-ineligible", false, "with -disable, leave the node ineligible")
	flags.BoolVar(&c.detach, "detach", false, "return without following the drain")
	flags.BoolVar(&c.yes, "yes", false, "accept fewer than eight characters of a node's ID")
	flags.StringVar(&c.message, "m", "", "`MESSAGE` to keep with the drain")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		if err := c.checkFlags(); err != nil {
			return err
		}
		name, err := s.nodeArgument(args, *self)
		if err != nil {
			return err
		}
		return c.run(s, name)
	})
}

func (c *drainCommand) checkFlags() error {
	timings := trues(c.flags.Changed("deadline"), c.noDeadline, c.force)
	switch {
	case trues(c.enable, c.disable, c.monitor) != 1:
		return usagef("give one of -enable, -disable and -monitor")
	case !c.enable && (timings > 0 || c.ignoreSystem):
		return usagef("-deadline, -no-deadline, -force and -ignore-system need -enable")
	case timings > 1:
		return usagef("give only one of -deadline, -no-deadline and -force")
	case c.deadline <= 0:
		return usagef("the deadline must be above 0; to have none give -no-deadline, and to stop everything at once -force")
	case c.monitor && (c.detach || c.keepIneligible || c.message != "" || len(c.meta) > 0):
		return usagef("-monitor changes nothing, so it takes no -detach, -keep-ineligible, -m or -meta")
	}
	return nil
}

func trues(conditions ...bool) (count int) {
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count
}

func (c *drainCommand) run(s *session, name string) error {
	node, err := s.findNode(name)
	if err != nil {
		return err
	}
	s.receipt.NodeID = node.ID
	label := "Node " + words.Aside(s.id(node.ID), node.Name)
	switch {
	case c.monitor && !node.Drain:
		s.out.Linef("%s is not draining", label)
		return nil
	case c.monitor:
		s.out.Linef("%s is draining", label)
		return s.followDrain(node.ID, label, 0)
	}
	if err := s.refuseShortID(name, node); err != nil && !c.yes {
		return err
	}
	index, err := c.send(s, node.ID)
	if err != nil {
		return err
	}
	s.out.Linef("%s %s", label, c.outcome())
	if c.disable || c.detach {
		return nil
	}
	return s.followDrain(node.ID, label, index)
}

// refuseShortID keeps a mistyped name from emptying the node whose ID happens to start with it.
func (s *session) refuseShortID(given string, node *api.NodeListStub) error {
	if given == node.Name || given == node.ID || len(given) >= shortIDLength {
		return nil
	}
	return fmt.Errorf("no node is called %q; if you mean %s, give that or add -yes", given, words.Aside(s.id(node.ID), node.Name))
}

// send starts or cancels the drain, and returns the index at which it did.
func (c *drainCommand) send(s *session, nodeID string) (uint64, error) {
	if c.message != "" {
		c.meta["message"] = c.message
	}
	request := api.NodeUpdateDrainRequest{NodeID: nodeID, MarkEligible: c.disable && !c.keepIneligible, Meta: c.meta}
	if c.enable {
		request.DrainSpec = &api.DrainSpec{Deadline: c.deadline, IgnoreSystemJobs: c.ignoreSystem}
	}
	if c.force {
		request.DrainSpec.Deadline = -1
	} else if c.noDeadline {
		request.DrainSpec.Deadline = 0
	}
	var reply struct {
		NodeModifyIndex uint64
		Warnings        string // drover's own
	}
	_, err := s.client.Raw().Write("/v1/node/"+url.PathEscape(nodeID)+"/drain", request, &reply, s.write())
	s.relayWarnings(reply.Warnings, nil)
	return reply.NodeModifyIndex, err
}

func (c *drainCommand) outcome() string {
	switch {
	case c.disable && c.keepIneligible:
		return "is not draining, and its eligibility is as it was"
	case c.disable:
		return "is not draining, and is eligible for new allocations"
	case c.force:
		return "is draining by force"
	case c.noDeadline:
		return "is draining, with no deadline"
	}
	return fmt.Sprintf("is draining, with a deadline of %s", c.deadline)
}
