package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/structs"
)

func (a *app) allocExplain() *cobra.Command {
	cmd := &cobra.Command{
		Use: "explain [flags] ALLOC", Short: "Say why an allocation is on its node, and why it stopped",
		Long: `Say what placed an allocation, what it replaced or evicted and which rules its node meets, and
trace its stop back to the event that caused it. What has been garbage-collected is said to be.`,
		Example: "  drover alloc explain 5f3a",
		Args:    takes(1, 1),
	}
	asJSON := jsonFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		s, alloc, err := s.findAlloc(args[0])
		if err != nil {
			return err
		}
		var e structs.AllocExplanation
		if _, err := s.client.Raw().Query("/v1/allocation/"+alloc.ID+"/explain", &e, s.query()); err != nil {
			return err
		}
		if *asJSON {
			return s.out.JSON(e)
		}
		s.out.Linef("%s", e.Summary)
		s.printLinks("Why it was placed there", e.Placed)
		s.printLinks("Why it stopped", e.Stopped)
		return nil
	})
}

func (s *session) printLinks(heading string, links []structs.Link) {
	if len(links) > 0 {
		s.out.Heading("%s", heading)
	}
	for _, link := range links {
		if link.Time.IsZero() {
			s.out.Linef("  * %s", link.Text)
		} else {
			s.out.Linef("  * %s (%s)", link.Text, timeText(link.Time))
		}
	}
}
