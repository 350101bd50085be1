package daemon

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/agentconfig"
	"github.com/drover-sched/drover/internal/testutil/certs"
)

// lastLine keeps only the latest line of a log.
type lastLine chan string

func (l lastLine) Write(line []byte) (int, error) {
	l.take()
	l <- string(line)
	return len(line), nil
}

func (l lastLine) take() string {
	select {
	case line := <-l:
		return strings.TrimSpace(line)
	default:
		return ""
	}
}

func TestExpiryIsAnnounced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		ca, log := certs.NewAuthority(t, "ours"), make(lastLine, 1)
		lasting := func(life time.Duration) agentconfig.TLSConfig {
			return agentconfig.TLSConfig{RPC: true, Identity: ca.Issue(life, "client.global.nomad")}
		}
		after := func(wait time.Duration) string {
			time.Sleep(wait)
			synctest.Wait()
			return log.take()
		}
		d := &Daemon{process: Process{Logger: hclog.New(&hclog.LoggerOptions{Output: log, Level: hclog.Warn})}}
		d.config.TLS = lasting(200 * day)
		must.NoError(t, d.loadIdentity())
		defer d.Close()
		must.Eq(t, "", after(169*day))
		must.StrContains(t, after(2*day), "expires soon; replace it, and send SIGHUP: subject=client.global.nomad")
		must.StrContains(t, after(30*day), "has expired")

		must.NoError(t, d.ReloadTLS(lasting(day)))
		must.Eq(t, "", after(17*time.Hour))
		must.StrContains(t, after(2*time.Hour), "expires soon")

		must.NoError(t, d.ReloadTLS(lasting(10*certs.Year)))
		must.StrContains(t, after(5*certs.Year-210*day), "expires soon; replace it, and send SIGHUP: subject=ours")
	})
}
