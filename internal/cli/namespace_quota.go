package cli

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/connection"
	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

const noLimit = "none"

// quotaFlags holds, by the name of its flag, each limit that was given. A nil one is lifted.
type quotaFlags map[string]*int

func limitsOf(q *structs.Quota) map[string]**int {
	return map[string]**int{"quota-cpu": &q.CPU, "quota-memory": &q.MemoryMB, "quota-allocations": &q.Allocations, "quota-devices": &q.Devices}
}

func addQuotaFlags(cmd *cobra.Command) quotaFlags {
	given := quotaFlags{}
	for name, unit := range map[string]string{
		"quota-cpu": "MHz of CPU", "quota-memory": "MB of memory", "quota-allocations": "allocations", "quota-devices": "devices",
	} {
		cmd.Flags().Func(name, "allow this `NUMBER` of "+unit+" in all; "+noLimit+" lifts the limit", func(text string) error {
			if text == noLimit {
				given[name] = nil
				return nil
			}
			limit, err := strconv.Atoi(text)
			if err != nil || limit < 0 {
				return errors.New("must be a whole number, 0 or more, or " + noLimit)
			}
			given[name] = &limit
			return nil
		})
	}
	return given
}

// applyTo returns a quota with the given limits in it.
func (given quotaFlags) applyTo(quota structs.Quota) *structs.Quota {
	limits := limitsOf(&quota)
	for name, limit := range given {
		*limits[name] = limit
	}
	return &quota
}

// namespaceUsage returns nil to a caller who may not read the namespace's jobs.
func (s *session) namespaceUsage(name string) (*wire.NamespaceUsage, error) {
	usage, _, err := reader[*wire.NamespaceUsage](s, "/v1/namespace/"+url.PathEscape(name)+"/usage")(s.query())
	if connection.IsForbidden(err) {
		return nil, nil
	}
	return usage, err
}

func (s *session) printNamespaceUsage(usage *wire.NamespaceUsage) {
	rows := output.NewTable("Resource", "Used", "Limit")
	add := func(resource string, used int, limit *int) {
		switch {
		case limit == nil:
			rows.Add(resource, used, noLimit)
		case used > *limit:
			rows.Add(resource, used, fmt.Sprintf("%d (exceeded)", *limit))
		default:
			rows.Add(resource, used, *limit)
		}
	}
	used, limits := usage.Used, usage.QuotaLimits
	add("CPU (MHz)", used.CPU, limits.CPU)
	add("Memory (MB)", used.MemoryMB, limits.MemoryMB)
	add("Allocations", used.Allocations, limits.Allocations)
	add("Devices", used.Devices, limits.Devices)
	s.out.Heading("Quota")
	s.out.Table(rows)
}

func shareText(usage *wire.NamespaceUsage) string {
	if usage == nil {
		return ""
	}
	return fmt.Sprintf("%s of the cluster, and %s for its weight", percentText(usage.Share*float64(usage.Weight)), percentText(usage.Share))
}
