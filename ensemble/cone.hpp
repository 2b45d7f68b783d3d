// The particles around one jet, as the programs of this folder hand them to each other.
#pragma once

#include <cstdio>
#include <vector>

/// Directions are relative to the cone's axis, so that a cone can be moved anywhere.
struct Particle {
  float pt, y, phi, mass, pdg_id, charge;
};

struct Cone {
  struct Head {
    float flavour, parton_y, parton_phi;  // of the nearest parton of the hard process
    float hard_pt, jet_pt;                // GeV, of that process and of the R = 0.4 jet
    int size;
  } head;
  std::vector<Particle> particles;

  void write(std::FILE* file) {
    head.size = particles.size();
    std::fwrite(&head, sizeof head, 1, file);
    std::fwrite(particles.data(), sizeof(Particle), head.size, file);
  }

  bool read(std::FILE* file) {
    if (!std::fread(&head, sizeof head, 1, file)) return false;
    particles.resize(head.size);
    return std::fread(particles.data(), sizeof(Particle), head.size, file) == particles.size();
  }
};
