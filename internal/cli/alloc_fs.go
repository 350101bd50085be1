package cli

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
)

func (a *app) allocFS() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fs [flags] ALLOC [PATH]", Short: "List an allocation's directories, or print its files",
		Long: `List a directory of an allocation, or print a file. Paths start from the allocation's
directory, which holds alloc/ and a directory for each task. Tasks' secrets cannot be read.`,
		Example: "  drover alloc fs 5f3a\n  drover alloc fs -job web server/local/app.conf",
		Args:    takes(1, 2),
	}
	part := portionFlags(cmd, "keep printing until the file is deleted or the allocation ends")
	asJSON := cmd.Flags().Bool("json", false, "describe the file, or list the directory, as JSON")
	stat := cmd.Flags().Bool("stat", false, "describe the file or directory instead")
	exact := cmd.Flags().Bool("H", false, "give sizes in bytes, for programs")
	return a.onAlloc(cmd, func(s *session, alloc *api.Allocation, args []string) error {
		path := cmp.Or(strings.Join(args, ""), "/")
		file, _, err := s.client.AllocFS().Stat(alloc, path, s.query())
		switch {
		case err != nil:
			return err
		case *asJSON && (*stat || !file.IsDir):
			return s.out.JSON(file)
		case *stat:
			s.out.Table(fileTable([]*api.AllocFileInfo{file}, *exact))
			return nil
		case !file.IsDir:
			return part.print(s.out.Verbatim(), content{s, alloc, "stream", map[string]string{"path": path}})
		}
		files, _, err := s.client.AllocFS().List(alloc, path, s.query())
		if err == nil && *asJSON {
			return s.out.JSON(files)
		} else if err == nil {
			s.out.Table(fileTable(files, *exact))
		}
		return err
	})
}

func fileTable(files []*api.AllocFileInfo, exact bool) *output.Table {
	rows := output.NewTable("Mode", "Size", "Modified", "Name")
	for _, file := range files {
		name, size := file.Name, sizeText(uint64(file.Size))
		if file.IsDir {
			name += "/"
		}
		if exact {
			size = strconv.FormatInt(file.Size, 10)
		}
		rows.Add(file.FileMode, size, timeText(file.ModTime), name)
	}
	return rows
}
