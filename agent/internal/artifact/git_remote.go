package artifact

import (
	"context"
	"errors"
	"net"
	"net/http/httptrace"
	"net/url"
	"strings"
)

// remote is how git is to reach a repository. Git dials for itself, so the server
// is first reached from here, under the rule on addresses, and git is held to the
// address that answered.
type remote struct {
	url    string   // with no password, as git would keep that in the clone
	config []string // as name=value
	env    []string
}

func (c *cloner) reach(ctx context.Context, u *url.URL) (remote, error) {
	if isHTTP(u) {
		return c.reachHTTP(ctx, u)
	}
	conn, err := dialer.DialContext(ctx, "tcp", hostPort(u))
	if err != nil {
		return remote{}, networkError(err)
	}
	address := conn.RemoteAddr().String()
	conn.Close()
	bare := url.URL{Scheme: u.Scheme, Host: address, Path: u.Path}
	if u.Scheme == "git" {
		return remote{url: bare.String()}, nil
	}
	if bare.Host = u.Host; u.User != nil {
		bare.User = url.User(u.User.Username())
	}
	if strings.HasPrefix(u.User.Username(), "-") {
		return remote{}, errors.New("the user's name starts with a dash")
	}
	return remote{url: bare.String(), env: c.sshEnv(u, address)}, nil
}

// sshCommand is the one thing that git hands to a shell. It is always this text,
// and what varies is in the environment. It reads no configuration, and uses
// neither the keys nor the known hosts of the agent's user.
const sshCommand = `ssh -F none -o BatchMode=yes -o IdentitiesOnly=yes -o IdentityAgent=none -o UserKnownHostsFile=/dev/null` +
	` -o LogLevel=ERROR -o "StrictHostKeyChecking=$DROVER_STRICT" -o "HostName=$DROVER_ADDRESS" -o "HostKeyAlias=$DROVER_ALIAS"` +
	` -o "IdentityFile=\"$DROVER_KEY\""`

func (c *cloner) sshEnv(u *url.URL, address string) []string {
	ip, port, _ := net.SplitHostPort(address)
	alias, strict := u.Hostname(), "yes"
	if port != "22" {
		alias = "[" + alias + "]:" + port // as known_hosts has it
	}
	if c.Insecure {
		strict = "no"
	}
	return []string{
		"GIT_SSH_COMMAND=" + sshCommand, "GIT_SSH_VARIANT=ssh", "DROVER_STRICT=" + strict, "DROVER_ADDRESS=" + ip,
		"DROVER_ALIAS=" + alias, "DROVER_KEY=" + strings.ReplaceAll(c.stage.path(keyName), "%", "%%"),
	}
}

// reachHTTP makes git's first request for it, and so follows its redirects too.
func (c *cloner) reachHTTP(ctx context.Context, u *url.URL) (remote, error) {
	const refs = "/info/refs"
	first := u.JoinPath(refs)
	first.RawQuery = "service=git-upload-pack"
	var peer net.Addr
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { peer = info.Conn.RemoteAddr() }}
	reply, err := c.web.get(httptrace.WithClientTrace(ctx, trace), first, c.src.url)
	if err != nil {
		return remote{}, err
	}
	reply.Body.Close()
	last := reply.Request.URL
	base, ok := strings.CutSuffix(shown(last), refs)
	if !ok {
		return remote{}, errors.New("the server redirects to something other than a repository")
	}
	r := remote{url: base}
	for name, values := range reply.Request.Header {
		if name != "User-Agent" {
			r.config = append(r.config, "http.extraHeader="+name+": "+values[0])
		}
	}
	if c.Insecure {
		r.config = append(r.config, "http.sslVerify=false")
	}
	if proxy, _ := c.web.proxyFor(last); proxy != nil { // it has just been used
		r.config = append(r.config, "http.proxy="+proxy.String())
	} else if net.ParseIP(last.Hostname()) == nil {
		address := peer.String()
		r.config = append(r.config, "http.curloptResolve="+hostPort(last)+":"+address[:strings.LastIndex(address, ":")])
	}
	return r, nil
}
