package daemon

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-sockaddr"

	"github.com/drover-sched/drover/internal/hostport"
	"github.com/drover-sched/drover/internal/httpapi"
)

const drainTimeout = 2 * time.Second

func (d *Daemon) listen() (err error) {
	if d.listener, err = net.Listen("tcp", d.config.ListenAddr(d.config.HTTP)); err != nil {
		return adviseOnPort(fmt.Errorf("cannot serve HTTP: %w", err), "http")
	}
	d.closers = append(d.closers, func() error {
		_ = d.listener.Close() // the HTTP server has closed it, if it got to start
		return nil
	})
	return nil
}

func adviseOnPort(err error, protocol string) error {
	if !errors.Is(err, syscall.EADDRINUSE) {
		return err
	}
	return fmt.Errorf("%w\nIs another agent running? Stop it, or choose another port with -%s-port", err, protocol)
}

func (d *Daemon) serveHTTP() error {
	logger := d.process.Logger.Named("http")
	requests, endRequests := context.WithCancel(context.Background())
	web := &http.Server{
		Handler:     d.handler(logger),
		BaseContext: func(net.Listener) context.Context { return requests },
		ErrorLog:    log.New(serverLog{logger}, "", 0),
	}
	listener := d.listener
	if d.config.TLS.HTTP {
		listener, web.ConnState = d.secure(listener), logMismatches(logger)
	}
	httpapi.Guard(web)
	go func() {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.end(fmt.Errorf("cannot serve HTTP: %w", err))
		}
	}()
	d.closers = append(d.closers, func() error {
		endRequests() // or each blocking query would hold the shutdown up
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if web.Shutdown(ctx) != nil {
			return web.Close()
		}
		return nil
	})
	return nil
}

// serverLog takes what package http has to say.
type serverLog struct{ logger hclog.Logger }

func (l serverLog) Write(line []byte) (int, error) {
	level, message := hclog.Warn, strings.TrimSpace(string(line))
	if strings.HasPrefix(message, "http: TLS handshake error") { // logMismatches picks those that matter.
		level = hclog.Debug
	}
	l.logger.Log(level, message)
	return len(line), nil
}

func (d *Daemon) handler(logger hclog.Logger) http.Handler {
	return httpapi.New(httpapi.Config{
		Server: d.Server, Agent: d.Node, Logger: logger, Options: d.config.API, Left: func() { d.end(nil) },
		Name: d.config.Node.Name, Datacenter: d.config.Node.Datacenter, Version: d.process.Version, Servers: d.config.Servers,
	})
}

func (d *Daemon) httpAddr() *net.TCPAddr { return d.listener.Addr().(*net.TCPAddr) }

// URL returns where this machine reaches the HTTP API.
func (d *Daemon) URL() string {
	scheme := "http://"
	if d.config.TLS.HTTP {
		scheme = "https://"
	}
	if addr := d.httpAddr(); addr.IP.IsUnspecified() {
		return scheme + "127.0.0.1:" + strconv.Itoa(addr.Port)
	}
	return scheme + d.httpAddr().String()
}

// advertisedAddr returns where other machines reach the HTTP API.
func (d *Daemon) advertisedAddr() (string, error) {
	addr := d.httpAddr()
	if d.config.HTTP.Advertise == "" && !addr.IP.IsUnspecified() {
		return addr.String(), nil
	}
	return advertised("http", d.config.HTTP.Advertise, addr.Port)
}

// advertised completes the address that was given, or else finds one.
func advertised(protocol, given string, port int) (string, error) {
	if given != "" {
		return hostport.Complete(given, port), nil
	}
	ip, err := sockaddr.GetPrivateIP()
	if err != nil || ip == "" {
		return "", errors.Join(fmt.Errorf("cannot tell which of this machine's addresses others should use: set advertise.%s", protocol), err)
	}
	return hostport.Complete(ip, port), nil
}

// ipOf returns the IP of a host and port, or "" if the host is a name.
func ipOf(address string) string {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return ""
	}
	return parsed.Addr().String()
}
