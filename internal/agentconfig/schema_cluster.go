package agentconfig

import (
	"errors"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/replica"
)

// serverAddresses takes a list, or the addresses between commas that a flag gives.
func serverAddresses(e *entry) (addresses []string, err error) {
	collect := scalar(parseText, func(joined string) error {
		for text := range strings.SplitSeq(joined, ",") {
			address, err := parseServerAddr(text)
			if err != nil {
				return err
			}
			addresses = append(addresses, address)
		}
		return nil
	})
	for _, item := range e.items() {
		err = errors.Join(err, collect(item))
	}
	return addresses, err
}

// servers replaces an earlier source's list.
func (l *loader) servers(e *entry) error {
	addresses, err := serverAddresses(e)
	if len(addresses) > 0 {
		l.config.Servers = addresses
	}
	return err
}

// join adds to it, as its flags may be repeated.
func (l *loader) join(e *entry) error {
	addresses, err := serverAddresses(e)
	cluster := &l.config.Server.Cluster
	cluster.Join = append(cluster.Join, addresses...)
	return err
}

func (l *loader) scaleRaft(multiplier int) error {
	if multiplier > 10 {
		return errors.New("must be at most 10")
	}
	l.config.Server.Cluster.ElectionTimeout = time.Duration(multiplier) * replica.DefaultElectionTimeout
	return nil
}

func (l *loader) autopilotBlock() rule {
	c := &l.config.Server.Cluster.Autopilot
	return l.block(keys{
		"cleanup_dead_servers":      scalar(parseBool, func(clean bool) error { c.KeepDeadServers = !clean; return nil }),
		"dead_server_threshold":     set(&c.DeadAfter, parsePeriod),
		"min_quorum":                count(&c.MinQuorum),
		"last_contact_threshold":    set(&c.LastContactThreshold, parsePeriod),
		"max_trailing_logs":         count(&c.MaxTrailingLogs),
		"server_stabilization_time": set(&c.StabilizationTime, parsePeriod),
	}, "disable_upgrade_migration enable_custom_upgrades enable_redundancy_zones")
}

func (l *loader) checkCluster() {
	c := l.config
	switch cluster := c.Server.Cluster; {
	case !c.ServerEnabled:
	case c.DataDir == "" && (cluster.BootstrapExpect > 1 || len(cluster.Join) > 0):
		l.warnings = append(l.warnings, "this server keeps nothing, so each time that it starts it joins its cluster as a new one")
	case cluster.BootstrapExpect == 1 && len(cluster.Join) > 0:
		l.warnings = append(l.warnings, "with a bootstrap_expect of 1, a new server that cannot reach the others founds a cluster of its own; "+
			"remove it to have the server only join")
	case cluster.BootstrapExpect > 0 && cluster.BootstrapExpect%2 == 0:
		l.warnings = append(l.warnings, "an even number of servers survives no more failures than one fewer; use 3 or 5")
	}
}
