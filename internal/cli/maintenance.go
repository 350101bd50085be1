package cli

import (
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

func (a *app) maintenance() *cobra.Command {
	return group("maintenance", "Empty nodes with the consent of their jobs", "  drover maintenance create -duration 2h kernel n1 n2",
		a.maintenanceCreate(), a.maintenanceList(), a.maintenanceStatus(), a.maintenanceEnd(),
		a.maintenanceAnswer("accept", structs.OfferAccept, "Let a job's work leave a window's nodes",
			"Services move within their budgets, even if they must then wait for room.\nBatch work is stopped, and runs again elsewhere."),
		a.maintenanceAnswer("decline", structs.OfferDecline, "Keep a job's work on a window's nodes",
			"It stays until you accept, or until the window's -force-after. What has moved already does not come back."),
		a.maintenanceAnswer("retract", structs.OfferUnknown, "Take a job's answer back",
			`Drover then answers for the job, unless its consent is "manual".`))
}

func windowPath(name string) string { return "/v1/maintenance/" + url.PathEscape(name) }

func (a *app) maintenanceAnswer(verb string, status structs.OfferStatus, short, effect string) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " [flags] WINDOW JOB", Short: short, Long: short + ".\n\n" + effect,
		Example: "  drover maintenance " + verb + " kernel db",
		Args:    takes(2, 2),
	}
	answer := wire.Offer{Status: status}
	if status != structs.OfferUnknown {
		cmd.Flags().StringVar(&answer.Reason, "reason", "", "`TEXT` to keep with the answer")
	}
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) (err error) {
		if s, answer.JobID, err = s.findJob(args[1]); err != nil {
			return err
		}
		s.noteJob(answer.JobID)
		s.receipt.Name = args[0]
		if _, err := s.client.Raw().Write(windowPath(args[0])+"/respond", answer, nil, s.write()); err != nil {
			return err
		}
		s.out.Linef("Job %q %s window %q", answer.JobID, answerNews(status), args[0])
		return nil
	})
}

func answerNews(status structs.OfferStatus) string {
	switch status {
	case structs.OfferAccept:
		return "accepts"
	case structs.OfferDecline:
		return "declines"
	default:
		return "has taken back its answer to"
	}
}

func (a *app) maintenanceEnd() *cobra.Command {
	cmd := &cobra.Command{
		Use: "end [flags] WINDOW", Short: "End a window, or call it off",
		Long:    "End a window, or call it off. Its nodes take work again. What has moved stays where it is.",
		Example: "  drover maintenance end kernel",
		Args:    takes(1, 1),
	}
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		s.receipt.Name = args[0]
		if _, err := s.client.Raw().Delete(windowPath(args[0]), nil, s.write()); err != nil {
			return err
		}
		s.out.Linef("Window %q has ended", args[0])
		return nil
	})
}

func windowEventSummary(event wire.Event) string {
	switch p := event.Payload; {
	case p.Offer != nil:
		return fmt.Sprintf("%s: %s %s", event.Key, offerLabel(*p.Offer), words.Aside(string(p.Offer.Status), p.Offer.Reason))
	case event.Type == structs.EventWindowEnded:
		return event.Key + ": ended"
	default:
		return event.Key + ": " + modesText(p.Window.Machines)
	}
}
