"""The labelling screen: routes over a project, and the page in `static`."""
