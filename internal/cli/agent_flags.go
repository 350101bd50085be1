package cli

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/drover-sched/drover/internal/agentconfig"
)

// addAgentFlags defines the flags that say where the configuration comes from.
// Most stand for one of its keys, and are checked by the same rules.
func addAgentFlags(flags *pflag.FlagSet, sources *agentconfig.Sources) {
	set := func(name, value string, key ...string) {
		sources.Flags = append(sources.Flags, agentconfig.Flag{Name: name, Key: key, Value: value})
	}
	setter := func(name, key string) func(string) error {
		return func(value string) error {
			set(name, value, strings.Split(key, ".")...)
			return nil
		}
	}
	value := func(name, key, usage string) { flags.Func(name, usage, setter(name, key)) }
	toggle := func(name, key, usage string) { flags.BoolFunc(name, usage, setter(name, key)) }

	flags.BoolVar(&sources.Dev, "dev", false, "be a server and a client with raw_exec enabled, and keep nothing")
	flags.StringArrayVar(&sources.Paths, "config", nil, "configuration file or directory at `PATH`; may be repeated")
	toggle("server", "server.enabled", "be a server, which keeps the state and schedules jobs")
	toggle("client", "client.enabled", "be a client: a node that runs allocations")
	value("data-dir", "data_dir", "`DIR` for the agent's data")
	value("bind", "bind_addr", "`ADDRESS` to listen on (default 127.0.0.1)")
	value("http-port", "ports.http", "`PORT` of the HTTP API, or 0 for any (default 4646)")
	value("rpc-port", "ports.rpc", "`PORT` that clients and other servers connect to, or 0 for any (default 4647)")
	toggle("insecure-listen", "insecure_listen", "allow listening beyond loopback without both TLS and access control")
	value("region", "region", "`NAME` of the region (default global)")
	value("dc", "datacenter", "`NAME` of the datacenter (default dc1)")
	value("node", "name", "`NAME` of this agent (default the host's name)")
	value("node-class", "client.node_class", "the node's `CLASS`, for constraints")
	value("node-pool", "client.node_pool", "the node's `POOL` (default default)")
	value("network-interface", "client.network_interface", "`NAME` of the interface that allocations' ports are on")
	value("servers", "client.servers", "`HOST:PORT` of the client's servers, between commas")
	value("bootstrap-expect", "server.bootstrap_expect", "`NUMBER` of servers to wait for before founding a cluster")
	value("retry-join", "server.retry_join", "`HOST:PORT` of another server; may be repeated")
	value("join", "server.start_join", "the same as -retry-join, for `HOST:PORT`")
	toggle("acl-enabled", "acl.enabled", "turn access control on")
	value("log-level", "log_level", "`LEVEL`: trace, debug, info, warn, error or off (default info)")
	toggle("log-json", "log_json", "log in JSON")
	toggle("log-include-location", "log_include_location", "log the source line of each message")
	flags.Func("meta", "`KEY=VALUE` of the node's metadata; may be repeated", keyValue(func(key, text string) {
		set("meta", text, "client", "meta", key)
	}))

	// These get the refusal or warning that their keys do, which says more than "unknown flag".
	value("encrypt", "server.encrypt", "")
	value("plugin-dir", "plugin_dir", "")
	value("alloc-dir", "client.alloc_dir", "")
	value("state-dir", "client.state_dir", "")
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Usage == "" })
}
