package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func (a *app) operatorMetrics() *cobra.Command {
	cmd := &cobra.Command{
		Use: "metrics [flags]", Short: "Print an agent's metrics",
		Long:    "Print the metrics of the agent that answers, as Prometheus reads them.",
		Example: "  drover operator metrics",
		Args:    takes(0, 0),
	}
	asJSON := jsonFlag(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		if *asJSON {
			metrics, _, err := reader[json.RawMessage](s, "/v1/metrics")(s.query())
			if err != nil {
				return err
			}
			return s.out.JSON(metrics)
		}
		return s.download(s.out, "/v1/metrics?format=prometheus")
	})
}

func (a *app) operatorProfile() *cobra.Command {
	cmd := &cobra.Command{
		Use: "profile [flags] KIND FILE", Short: "Save a profile of an agent's process",
		Long: "Save a profile of the agent that answers, for `go tool pprof` or `go tool trace`. KIND is cpu, trace, heap, allocs,\n" +
			"goroutine, block, mutex or threadcreate. The agent needs access control on, or enable_debug.",
		Example: "  drover operator profile -duration 30s cpu cpu.prof\n  drover operator profile heap heap.prof",
		Args:    takes(2, 2),
	}
	a.receiptFlag(cmd)
	length := cmd.Flags().Duration("duration", 10*time.Second, "how long a `DURATION` to record cpu or trace for (default 10s)")
	return a.remote(cmd, func(s *session, args []string) error {
		kind, err := choose("profile", strings.Fields("cpu trace heap allocs goroutine block mutex threadcreate"), args)
		if err != nil {
			return err
		} else if *length < time.Second {
			return usagef("-duration must be at least 1s")
		}
		route := fmt.Sprintf("/v1/agent/pprof/%s?seconds=%.0f", strings.Replace(kind, "cpu", "profile", 1), length.Seconds())
		stop := s.out.Waiting("Recording")
		err = replaceFile(args[1], func(file *os.File) error { return s.download(file, route) })
		if stop(); err != nil {
			return err
		}
		s.receipt.Files = args[1:]
		s.out.Linef("Saved the %s profile to %s", kind, args[1])
		return nil
	})
}

func (s *session) download(to io.Writer, route string) error {
	body, err := s.client.Raw().Response(route, s.query())
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(to, body)
	return err
}
