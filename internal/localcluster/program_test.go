package localcluster

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestProgramFor(t *testing.T) {
	images := map[string]Program{
		"manager": {Path: "last"}, "b/manager": {Path: "last two"},
		"host:5000/a/manager": {Path: "repository"}, "host:5000/a/manager:v2": {Path: "whole"},
	}
	for image, want := range map[string]string{
		"host:5000/a/manager:v2":            "whole",
		"host:5000/a/manager:v1":            "repository",
		"host:5000/a/manager":               "repository",
		"host:5000/a/manager:v1@sha256:abc": "repository",
		"elsewhere/manager@sha256:abc":      "last",
		"mirror/prefix/b/manager:v1":        "last two",
	} {
		NewWithT(t).Expect(programFor(images, image)).To(HaveField("Path", want), image)
	}
	NewWithT(t).Expect(programFor(images, "a/other-manager")).Error().To(HaveOccurred())
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"$(A)-$(A)":  "$(B)-$(B)", // A value is not expanded again.
		"$$(A)":      "$(A)",
		"$$$(B)":     "$b",
		"$(UNKNOWN)": "$(UNKNOWN)",
		"$B $(B":     "$B $(B",
	} {
		NewWithT(t).Expect(expand(text, map[string]string{"A": "$(B)", "B": "b"})).To(Equal(want), text)
	}
}

func TestLocaliseArg(t *testing.T) {
	volumes := mounts{"/etc/app": "/local/outer", "/etc/app/certs": "/local/inner"}
	for arg, want := range map[string]string{
		"--config=/etc/app/config": "--config=/local/outer/config",
		"--dir=/etc/app/certs/":    "--dir=/local/inner",
		"/etc/app":                 "/local/outer",
		"/etc/application":         "/etc/application",
		"--url=http://h/etc/app/":  "--url=http://h/etc/app/",
		"":                         "",
	} {
		NewWithT(t).Expect(volumes.localiseArg(arg)).To(Equal(want), arg)
	}
}
