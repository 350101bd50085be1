package cli

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) allocFS() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fs [flags] ALLOC [PATH]", Short: "List an allocation's folders, or print its files",
		Long: `List a folder of an allocation, or print a file. Paths start from the allocation's
folder, which holds alloc/ and a folder for each task. Tasks' secrets cannot be read.`,
		Example: "  drover alloc fs 5f3a\n  drover alloc fs -job web server/local/app.conf",
		Args:    takes(1, 2),
	}
	part := portionFlags(cmd, "keep printing until the file is deleted or the allocation ends")
	stat := cmd.Flags().Bool("stat", false, "describe the file or folder instead")
	exact := cmd.Flags().Bool("H", false, "give sizes in bytes, for programs")
	return a.onAlloc(cmd, func(s *session, alloc *api.Allocation, args []string) error {
		path := cmp.Or(strings.Join(args, ""), "/")
		file, _, err := s.client.AllocFS().Stat(alloc, path, s.query())
		switch {
		case err != nil:
			return err
		case *stat:
			s.out.table(fileTable([]*api.AllocFileInfo{file}, *exact))
			return nil
		case !file.IsDir:
			return part.print(s.verbatim(), content{s, alloc, "stream", map[string]string{"path": path}})
		}
		files, _, err := s.client.AllocFS().List(alloc, path, s.query())
		if err == nil {
			s.out.table(fileTable(files, *exact))
		}
		return err
	})
}

func fileTable(files []*api.AllocFileInfo, exact bool) *table {
	rows := newTable("Mode", "Size", "Modified", "Name")
	for _, file := range files {
		name, size := file.Name, sizeText(uint64(file.Size))
		if file.IsDir {
			name += "/"
		}
		if exact {
			size = strconv.FormatInt(file.Size, 10)
		}
		rows.add(file.FileMode, size, timeText(file.ModTime), name)
	}
	return rows
}
