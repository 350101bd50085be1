package artifact

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
)

const maxModules = 100

// cloneModules does the work of "git submodule update", which would reach
// whatever addresses the repository names without their being checked.
func (c *cloner) cloneModules(ctx context.Context, parent *url.URL, folder string) error {
	if _, err := c.stage.Lstat(path.Join(folder, ".gitmodules")); err != nil {
		return nil //nolint:nilerr // it has none
	}
	addresses, err := c.moduleAddresses(ctx, folder)
	if err != nil {
		return err
	}
	index, err := c.git(ctx, remote{}, folder, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for line := range strings.SplitSeq(index, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		commit, isModule := strings.CutPrefix(strings.TrimSuffix(about, " 0"), "160000 ")
		if !isModule || addresses[name] == "" {
			continue
		}
		if err := c.cloneModule(ctx, parent, addresses[name], commit, path.Join(folder, name)); err != nil {
			return fmt.Errorf("submodule %.200q: %w", name, err)
		}
	}
	return nil
}

// moduleAddresses returns each submodule's address, by its path.
func (c *cloner) moduleAddresses(ctx context.Context, folder string) (map[string]string, error) {
	text, err := c.git(ctx, remote{}, folder, "config", "--no-includes", "--blob=HEAD:.gitmodules", "--list", "-z")
	settings := map[string]string{}
	for setting := range strings.SplitSeq(text, "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		settings[key] = value
	}
	addresses := map[string]string{}
	for key, value := range settings {
		if module, ok := strings.CutSuffix(key, ".path"); ok && settings[module+".update"] != "none" {
			addresses[value] = settings[module+".url"]
		}
	}
	return addresses, err
}

func (c *cloner) cloneModule(ctx context.Context, parent *url.URL, address, commit, folder string) error {
	if c.modules++; c.modules > maxModules {
		return fmt.Errorf("there are more than %d submodules", maxModules)
	}
	u, err := moduleURL(parent, address)
	if err != nil {
		return err
	}
	// Git is given no path that the repository chose, as it could pass through a link.
	draft := fmt.Sprintf("module-%d", c.modules)
	if err := c.clone(ctx, u, commit, draft); err != nil {
		return err
	}
	if err := c.stage.Remove(folder); err != nil { // the empty one that git left for it
		return err
	}
	return c.stage.Rename(draft, folder)
}

func moduleURL(parent *url.URL, address string) (*url.URL, error) {
	if strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
		return parent.JoinPath(address), nil
	}
	if parts := scpStyle.FindStringSubmatch(address); parts != nil {
		address = "ssh://" + parts[1] + "/" + parts[2]
	}
	if !hasScheme.MatchString(address) {
		return nil, errors.New("its address is not a URL")
	}
	return parseURL(address)
}
