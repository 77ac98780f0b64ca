// Package version tells which build of Omnebula is running.
package version

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is set by the linker in a release build.
var version string

// Info describes a build.
type Info struct {
	Version   string `json:"version"`
	GoVersion string `json:"goVersion"`
	Platform  string `json:"platform"`
}

// Get describes the running program.
func Get() Info {
	return Info{Version: name(), GoVersion: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
}

// String describes the build in one line.
func (i Info) String() string {
	return fmt.Sprintf("%s (%s, %s)", i.Version, i.GoVersion, i.Platform)
}

func name() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "devel"
}
