package docker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/system"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

const (
	podmanSocket  = "/run/podman/podman.sock"
	statusTimeout = 2 * time.Second
	callTimeout   = time.Minute // for a call that its caller does not bound
)

// engine is a client that has agreed on a version of the API, and what it
// learned on the way. It never changes: Status replaces it, to follow upgrades.
type engine struct {
	*client.Client
	info     system.Info
	bridgeIP string
}

func (d *Driver) endpoint() string {
	if d.config.Endpoint != "" {
		return d.config.Endpoint
	}
	if d.name == PodmanName {
		if _, err := os.Stat(podmanSocket); err == nil {
			return "unix://" + podmanSocket
		}
	}
	return client.DefaultDockerHost
}

// connect returns the engine. Its errors are transient.
func (d *Driver) connect(ctx context.Context) (*engine, error) {
	if e := d.engine.Load(); e != nil {
		return e, nil
	}
	e, err := d.dial(ctx)
	if err != nil {
		return nil, driver.Transient(fmt.Errorf("cannot reach the container engine: %w", err))
	}
	return e, nil
}

func (d *Driver) dial(ctx context.Context) (*engine, error) {
	options := []client.Opt{client.WithHost(d.endpoint())}
	if c := d.config; c.TLSCA != "" || c.TLSCert != "" || c.TLSKey != "" {
		options = append(options, client.WithTLSClientConfig(c.TLSCA, c.TLSCert, c.TLSKey))
	}
	api, err := client.New(options...)
	if err != nil {
		return nil, err
	}
	e := &engine{Client: api}
	if err := e.learn(ctx); err != nil {
		e.Close()
		return nil, err
	}
	if old := d.engine.Swap(e); old != nil {
		old.Close() // only its idle connections
	}
	return e, nil
}

func (e *engine) learn(ctx context.Context) error {
	if _, err := e.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true}); err != nil {
		return err
	}
	about, err := e.Info(ctx, client.InfoOptions{})
	if err != nil {
		return err
	}
	e.info = about.Info
	bridge, err := e.NetworkInspect(ctx, "bridge", client.NetworkInspectOptions{})
	if err != nil {
		return ctx.Err() // an engine need not have a bridge
	}
	for _, subnet := range bridge.Network.IPAM.Config {
		if subnet.Gateway.Is4() {
			e.bridgeIP = subnet.Gateway.String()
		} else if subnet.Subnet.Addr().Is4() { // a new bridge does not list its gateway
			e.bridgeIP = subnet.Subnet.Masked().Addr().Next().String()
		}
	}
	return nil
}

// Status implements [driver.Driver].
func (d *Driver) Status(ctx context.Context) structs.DriverStatus {
	if runtime.GOOS == "windows" {
		return structs.DriverStatus{Description: "containers are not supported on Windows"}
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	known, answers := d.engine.Load(), false
	if known != nil {
		_, err := known.Ping(ctx, client.PingOptions{})
		answers = err == nil
	}
	e, err := d.dial(ctx)
	if err != nil && answers { // a busy engine is slow to describe itself, but is well
		e, err = known, nil
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return structs.DriverStatus{Detected: true, Description: "the container engine at " + d.endpoint() + " does not answer"}
	case err != nil:
		return structs.DriverStatus{Detected: known != nil, Description: err.Error()}
	case e.info.OSType != "linux":
		return structs.DriverStatus{Description: "the container engine does not run Linux containers"}
	}
	return structs.DriverStatus{Detected: true, Healthy: true, Description: "Healthy", Attributes: d.attributes(e)}
}

func (d *Driver) attributes(e *engine) map[string]string {
	attributes := map[string]string{
		"version":            e.info.ServerVersion,
		"os_type":            e.info.OSType,
		"runtimes":           strings.Join(slices.Sorted(maps.Keys(e.info.Runtimes)), ","),
		"bridge_ip":          e.bridgeIP,
		"privileged.enabled": strconv.FormatBool(d.config.AllowPrivileged),
		"volumes.enabled":    strconv.FormatBool(d.config.AllowHostPaths),
	}
	maps.DeleteFunc(attributes, func(_, value string) bool { return value == "" })
	return attributes
}

func (e *engine) inspect(ctx context.Context, name string) (container.InspectResponse, error) {
	found, err := e.ContainerInspect(ctx, name, client.ContainerInspectOptions{})
	if c := found.Container; err == nil && (c.State == nil || c.Config == nil || c.HostConfig == nil || c.NetworkSettings == nil) {
		err = errors.New("the engine's description of the container is incomplete")
	}
	return found.Container, err
}

// isUnreachable reports whether the engine gave no answer, as opposed to a refusal.
func isUnreachable(err error) bool {
	return client.IsErrConnectionFailed(err) || driver.IsTransient(err) || errdefs.IsUnavailable(err) ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}

// failure says what could not be done, and is transient if the engine did not answer.
func failure(doing string, err error) error {
	if isUnreachable(err) {
		return driver.Transient(fmt.Errorf("cannot %s: %w", doing, err))
	}
	return fmt.Errorf("cannot %s: %s", doing, cause(err))
}

// cause is the engine's own words.
func cause(err error) string { return strings.TrimPrefix(err.Error(), "Error response from daemon: ") }
