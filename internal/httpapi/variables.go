package httpapi

var variableRoutes = []route{}
