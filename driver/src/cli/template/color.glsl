vec3 to_gamma(vec3 linear) {
    return pow(linear, vec3(1.0 / 2.2));
}
