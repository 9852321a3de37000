/* How a metallic-roughness surface scatters light. Directions are unit, point away from the
 * surface, and lie in a frame whose z is the shading normal on the viewer's side.
 *
 * GGX microfacets reflect a part, and a diffuse lobe gets all that they do not, so that a white
 * surface loses no energy at any roughness. */

typedef struct scatterer {
    float3 view;
    float alpha; /* GGX width. */
    float3 specular;
    float3 diffuse;
    float specular_chance;
} scatterer;

/* A point of the unit circle. */
static float2 turn(float fraction)
{
    float angle = 2 * M_PI_F * (fraction - 0.5f);
    return (float2)(native_cos(angle), native_sin(angle));
}

/* Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023. */
static float3 pick_microfacet(float3 view, float alpha, float2 random)
{
    float3 stretch = (float3)(alpha, alpha, 1);
    float3 centre = normalize(view * stretch);
    float z = (1 - random.y) * (1 + centre.z) - centre.z;
    float3 on_cap = (float3)(turn(random.x) * sqrt(max(1 - z * z, 0.0f)), z);
    return scb_unit_or((on_cap + centre) * stretch, (float3)(0, 0, 1));
}

static float3 reflect(float3 view, float3 normal)
{
    return 2 * dot(view, normal) * normal - view;
}

static float smith_root(float cosine, float alpha)
{
    return sqrt(mix(cosine * cosine, 1, alpha * alpha));
}

/* The part of a visible microfacet's reflection that no other microfacet blocks. */
static float unshadowed(float3 view, float3 light, float alpha)
{
    float view_root = smith_root(view.z, alpha);
    float cosine = max(light.z, 0.0f);
    return cosine * (view.z + view_root) /
           (cosine * view_root + view.z * smith_root(cosine, alpha));
}

static float ggx_alpha(const scb_shading *shading)
{
    return clamp(shading->roughness * shading->roughness, 0.001f, 1.0f);
}

/* The mean of `unshadowed` over the visible microfacets, for the viewer's cosine `c` and the
 * width `a`: a rational fit, within 0.009 of it. */
static float microfacet_albedo(float c, float a)
{
    float lost = a * (a * (0.0093f + 0.0079f * a) + c * (0.1197f + a * (0.0337f + 2.0297f * a)));
    float scale = a * a * (1.0296f - 0.3375f * a) + a * c * (3.7257f * a - 0.9252f) +
                  c * c * (1 - 1.3332f * a);
    return 1 - lost / scale;
}

static scatterer opaque_scatterer(const scb_shading *shading, float3 view)
{
    float alpha = ggx_alpha(shading);
    float albedo = microfacet_albedo(view.z, alpha);
    /* Schlick's term, for the angle at which the viewer meets a typical microfacet. */
    float slant = (1 - view.z) * (1 - 0.5f * alpha);
    float grazing = slant * slant * slant * slant * slant;
    float head_on = (shading->ior - 1) / (shading->ior + 1);
    head_on *= head_on;
    float coat = mix(head_on, min(50 * head_on, 1.0f), grazing);
    float3 metal = mix(shading->base_colour, 1, grazing);

    scatterer s = {view, alpha, mix((float3)coat, metal, shading->metallic),
                   mix(shading->base_colour * (1 - coat * albedo), metal * metal * (1 - albedo),
                       shading->metallic)};
    float specular = scb_largest(s.specular) * albedo;
    s.specular_chance = specular / max(specular + scb_largest(s.diffuse), FLT_MIN);
    return s;
}

/* The BSDF times the cosine, and the density with which pick_scattering gives `light`. */
static float3 scattering(const scatterer *s, float3 light, float *pdf)
{
    *pdf = 0;
    if (light.z <= 0)
        return 0;
    float3 facet = normalize(s->view + light);
    float spread = dot(facet.xy, facet.xy) / s->alpha + facet.z * facet.z * s->alpha;
    float specular_pdf =
        0.5f * M_1_PI_F / (spread * spread * (s->view.z + smith_root(s->view.z, s->alpha)));
    float diffuse_pdf = light.z * M_1_PI_F;
    *pdf = mix(diffuse_pdf, specular_pdf, s->specular_chance);
    return s->specular * (specular_pdf * unshadowed(s->view, light, s->alpha)) +
           s->diffuse * diffuse_pdf;
}

static float3 pick_scattering(const scatterer *s, float lobe, float2 random)
{
    if (lobe < s->specular_chance)
        return reflect(s->view, pick_microfacet(s->view, s->alpha, random));
    return (float3)(turn(random.x) * sqrt(random.y), sqrt(1 - random.y));
}

/* Reflects off glass or passes into it, by Fresnel's equations. `eta` is the index on the far
 * side over that on the viewer's. A direction that the microfacets would send to the wrong side
 * is folded back, which keeps the energy. */
static float3 pick_glass_direction(const scb_shading *shading, float3 view, float eta, float lobe,
                                   float2 random)
{
    float3 facet = pick_microfacet(view, ggx_alpha(shading), random);
    float outer = max(dot(view, facet), 0x1p-20f);
    float inner = sqrt(max(1 - (1 - outer * outer) / (eta * eta), 0.0f));
    float2 amplitudes = (float2)(outer - eta * inner, eta * outer - inner) /
                        (float2)(outer + eta * inner, eta * outer + inner);
    bool reflects = lobe < 0.5f * dot(amplitudes, amplitudes);
    /* Through a thin wall, the second refraction undoes the first. */
    float3 direction = reflects || !(shading->flags & SCB_MATERIAL_SOLID)
                           ? reflect(view, facet)
                           : (outer / eta - inner) * facet - view / eta;
    return (float3)(direction.xy, reflects ? fabs(direction.z) : -fabs(direction.z));
}
